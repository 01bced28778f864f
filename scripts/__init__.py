"""Programs that build files which ship in the package."""
