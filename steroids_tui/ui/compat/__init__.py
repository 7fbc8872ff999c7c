"""Every private name of Textual that the app uses. Check these first when Textual moves on."""
