"""What looks like a credential, by its text or by its file's name. Nothing here uses the network."""
