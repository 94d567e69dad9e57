"""An IMAP folder as a source. Unlike the others it only adds documents, and never removes one."""
