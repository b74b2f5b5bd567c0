"""One paragraph in several languages, with code and numbers. The translations are a language model's."""

SAMPLES = {
    "English": "The train left early in the morning, and we reached the sea before noon. We ate fish, walked along the beach and came home in the dark.",
    "Chinese": "火车一大早就出发了，我们在中午之前到了海边。我们吃了鱼，沿着海滩散步，天黑后才回到家。",
    "Spanish": "El tren salió temprano por la mañana y llegamos al mar antes del mediodía. Comimos pescado, paseamos por la playa y volvimos a casa de noche.",
    "German": "Der Zug fuhr früh am Morgen ab, und wir erreichten das Meer vor Mittag. Wir aßen Fisch, gingen am Strand entlang und kamen im Dunkeln nach Hause.",
    "Russian": "Поезд отправился рано утром, и мы добрались до моря до полудня. Мы ели рыбу, гуляли по пляжу и вернулись домой затемно.",
    "Arabic": "غادر القطار في الصباح الباكر، ووصلنا إلى البحر قبل الظهر. أكلنا السمك ومشينا على الشاطئ وعدنا إلى البيت في الظلام.",
    "Hindi": "ट्रेन सुबह जल्दी रवाना हुई और हम दोपहर से पहले समुद्र तक पहुँच गए। हमने मछली खाई, किनारे पर टहले और अँधेरे में घर लौटे।",
    "Japanese": "列車は朝早く出発し、私たちは昼前に海に着いた。魚を食べ、浜辺を歩き、暗くなってから家に帰った。",
    "code": 'def mean(values):\n    if not values:\n        raise ValueError("empty")\n    return sum(values) / len(values)\n',
    "numbers": "3.14159265 2718281828 1,048,576 2024-02-29 0.00042 86400 299792458 6.022e23 1234567890123",
}  # fmt: skip
