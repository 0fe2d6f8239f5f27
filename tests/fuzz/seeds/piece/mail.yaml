texto: "# Hola\n\n**Mira** [esto](https://example.com), {{email}}"
variantes:
  smtp: { asunto: Hola, preencabezado: Ya, para: [Ana <ana@example.com>, b@example.com], enlace: "https://example.com", boton: Ver }
  wordpress: { texto: Hola, titulo: Otoño, extracto: Ya, categorias: [Moda], etiquetas: lana, portada: a.png }
