"""The command line. It never imports Textual; `launch` alone reaches the app."""
