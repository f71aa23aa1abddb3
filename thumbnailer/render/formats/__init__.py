"""The registry of formats, their detection, and a module for each. Only decoders import those
modules.
"""
