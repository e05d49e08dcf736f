"""The code behind the "mdl" clusters: a mixture of Student distributions, and its byte stream."""
