"""The bundled sensors and their small kit. They run in processes of their own, and import nothing of Yizhan."""
