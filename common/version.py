VERSION = "0.3.0"  # the plugin's launcher reads the quoted text of this first line
