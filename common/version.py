VERSION = "0.2.0"  # the plugin's launcher reads the quoted text of this first line
