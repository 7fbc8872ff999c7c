"""The database that steroids-cli keeps."""
