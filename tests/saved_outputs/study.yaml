model: nbm
features: "token:1"
