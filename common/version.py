VERSION = "0.4.0"  # the plugin's launcher reads the quoted text of this first line
