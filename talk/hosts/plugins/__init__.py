"""The sources of the plug-ins that `talk install --hooks` gives to hosts which have no hook commands."""
