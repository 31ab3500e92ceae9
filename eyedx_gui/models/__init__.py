"""The Models tab: installed models, their cards and their thresholds."""
