"""Files to pixels: readers, names and pairing, preprocessing, frequency views, overlays."""
