"""One module per wire protocol: build a request, parse a reply, classify an error."""
