# A bicycle shop's support agent: policies, and a customer who writes English as a second language.
notes:
  - Staff may replace a part free of charge up to 120 euros, as long as the bike was bought within two years and the damage was not caused by a crash.
  - A basic service costs 59 euros and a full service 129 euros. E-bike diagnostics are 35 euros extra.
  - Display code E503 means the speed sensor magnet is out of line. Turn it to face the sensor.
  - Display code E530 means the battery is too cold to charge. Bring it indoors for two hours.
  - Never quote a repair date before the workshop has confirmed the parts.
  - "The booking page is https://book.example.org/workshop?branch=utrecht&service=full&lang=en"
  - "# Terms of sale\n\n## Delivery\n\nThese terms on delivery apply to consumers in the Netherlands and Belgium, and do not limit any right that the law gives you. We may revise the terms on delivery from time to time, and the version on the day of your order applies.\n\nBikes arrive assembled within 6 working days. Delivery to the Wadden Islands costs 45 euros more.\n\n## Returns\n\nThese terms on returns apply to consumers in the Netherlands and Belgium, and do not limit any right that the law gives you. We may revise the terms on returns from time to time, and the version on the day of your order applies.\n\nAn unused bike can be sent back within 30 days. Helmets cannot be returned once the seal is broken.\n\n## Warranty\n\nThese terms on warranty apply to consumers in the Netherlands and Belgium, and do not limit any right that the law gives you. We may revise the terms on warranty from time to time, and the version on the day of your order applies.\n\nFrames are covered for ten years. A battery is replaced if it holds under 70% of its capacity within three years.\n\n## Payment\n\nThese terms on payment apply to consumers in the Netherlands and Belgium, and do not limit any right that the law gives you. We may revise the terms on payment from time to time, and the version on the day of your order applies.\n\nOrders above 900 euros can be paid in 12 monthly instalments without interest.\n\n## Reductions\n\nThese terms on reductions apply to consumers in the Netherlands and Belgium, and do not limit any right that the law gives you. We may revise the terms on reductions from time to time, and the version on the day of your order applies.\n\nPupils and university students get 15% off accessories.\n\n## Opening hours\n\nThese terms on opening hours apply to consumers in the Netherlands and Belgium, and do not limit any right that the law gives you. We may revise the terms on opening hours from time to time, and the version on the day of your order applies.\n\n| Day | Shop | Workshop |\n|---|---|---|\n| Monday | closed | closed |\n| Tuesday to Friday | 9:00-18:00 | 8:00-17:00 |\n| Saturday | 9:00-17:00 | 9:00-13:00 |"
sessions:
  2026-03-04:
    - u: Hello, I am Oksana. Sorry for my English, please write to me always with simple words.
    - a: Hello Oksana. Of course.
    - u: I buyed from you the bike Vela City 7 in May of last year, size is 53.
    - a: Thank you. How can I help?
    - u: I am carrying my daughter on it every day to the school, she has 5 years and 19 kilo.
    - a: "Two seats fit your bike:\n\n- **Yepp Maxi**, up to 22 kg, 119 euros\n- **Bobike Junior**, up to 35 kg, 89 euros\n\nThe Bobike will last longer."
  2026-06-18:
    - u: Where is my order 4410982?
    - t: '{"order":"4410982","item":"rain cover","status":"shipped","carrier":"PostNL","tracking":"3SABCD1234567","eta":"2026-06-20"}'
    - a: It is on its way with PostNL, and should come on 20 June.
    - u: Please do not call me by telephone, I am not understanding good. Only email, it is oksana.k@example.org
    - a: Only email. Noted.
  2026-10-02:
    - u: I am working in hospital until 16, so I can come only in the Saturday.
    - a: Saturday is fine. Where do you live?
    - u: In Zeist, near the station.
    - a: Thank you.
    - u: I not like the bright colours, only black or dark green.
    - a: Understood.
    - u: ok thank you very much
cases:
  implicit:
    I want to make appointment for repair: [Saturday]
    Tell me when the part is arrived: [Only email]
    Which helmet you recommend for me?: [dark green]
    I need new tyres, which ones fit?: [Vela City 7]
    When will my repair be finished?: [Never quote]
  quiz:
    My brake lever broke, can you change it for free?: [120 euros, crash]
    How much is the big service?: ["129"]
    What size is my bike?: ["53"]
    How heavy is my child?: [19 kilo]
  code:
    The screen shows E503: [magnet]
    what is E530: [too cold]
    Send me the link for booking: [branch=utrecht]
    What is tracking number of my rain cover?: [3SABCD1234567]
  document:
    How long until a new bike comes to my house?: [6 working days]
    Can I give back a helmet?: [seal is broken]
    My battery is weak after two years: [70%]
    Is possible to pay in parts?: [12 monthly]
    Do you have discount for students?: [15%]
    When is the workshop open on Saturday?: ["9:00-13:00"]
    How long is guarantee on the frame?: [ten years]
  assistant-said:
    Which child seats you told me?: [Yepp, Bobike]
  smalltalk:
    Good evening: []
    Where is order 9920417?: []
    Who invented the telescope?: []
