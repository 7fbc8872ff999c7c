"""One reader for each kind of plan that can be imported. Each yields an `outline.Outline`."""
