"""The registry of formats, their detection, and a module for each that only decoders import."""
