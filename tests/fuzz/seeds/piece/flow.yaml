{"texto": "Hola", "variantes": {"telegram": {}, "discord": null, "slack": {}, "facebook": {}, "threads": {}, "webhook": {}, "carpeta": {}}}
