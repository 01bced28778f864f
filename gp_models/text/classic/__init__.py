"""The five classifiers of Briedienė and Kapočiūtė-Dzikienė 2017, defined as WEKA has them."""
