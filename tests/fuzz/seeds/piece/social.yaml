# Otoño
estado: aprobada
version: 3
programada: 2027-03-01 09:00
texto: &texto |
  Llega el otoño. #Otoño
enlace: https://example.com/otono?a=1
utm: { campaign: otono }
cards:
  - archivo: a.png
    alt: Abrigos
    ajuste: recortar
variantes:
  mastodon:
    idioma: es
  x:
    texto: "Ya está aquí: 'el otoño'"
    cards: []
    hilo: [Dos, { texto: *texto, cards: [a.png] }]
  bluesky: { cards: [], tarjeta: { titulo: Otoño, imagen: a.png } }
  linkedin:
    comentario: >-
      Más (aquí)
