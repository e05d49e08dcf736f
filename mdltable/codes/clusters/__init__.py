"""The codes for clusters: the mixture code, which writes bytes, and the inexact code."""
