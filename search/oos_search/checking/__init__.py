"""`oos-search check`: what a search would read, and what is wrong with it."""
