"""One folder to a view, each with its stylesheet. `shell` is the screen that holds them."""
