"""What surrounds every view: header, banner, footer, help and palette."""
