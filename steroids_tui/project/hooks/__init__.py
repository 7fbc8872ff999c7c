"""The scripts and webhooks that a change sets off."""
