"""Error rates, error curves and confidence intervals."""
