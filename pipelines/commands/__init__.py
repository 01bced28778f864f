"""One module per command. The package `pipelines` offers each as a function."""
