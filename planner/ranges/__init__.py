"""The range in which each predicted value should lie nine times in ten. Start at ``estimator``."""
