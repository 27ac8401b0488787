# A music teacher whose first language is Spanish, and who mixes work with home.
notes:
  - A lesson that is cancelled with less than 24 hours' notice is charged in full, unless the pupil is ill.
  - "Convert a recording with: ffmpeg -i lesson.m4a -af loudnorm=I=-16:TP=-1.5 -ar 44100 -b:a 192k -map_metadata -1 lesson.mp3"
  - The hall at St Brendan's holds 90 people and costs 45 an hour.
sessions:
  2026-01-15:
    - u: Hello, I am Pilar, I give piano classes in my house in Galway. Please correct always my English when I make a mistake.
    - a: Gladly. We would say "I give piano lessons at home".
    - u: I have 22 pupils, all in the afternoons from three to eight.
    - a: A busy timetable.
  2026-03-04:
    - u: The doctor found that I have celiac disease, so finished the bread for me.
    - a: I'm sorry. There are good substitutes.
    - u: What pieces are good for a child of grade 2?
    - a: "1. Clementi, Sonatina in C\n2. Burgmüller, Arabesque\n3. Schumann, Soldiers' March\n\nChildren usually like the Arabesque best."
    - u: Thank you!
  2026-05-20:
    - u: My price is 30 euros the half hour.
    - a: Noted.
    - u: I have tendinitis in the right wrist and I must not lift weight.
    - a: Do rest it.
    - u: In Easter I visited my sister Inés in Valencia. She is crazy for ceramics.
    - a: How lovely.
  2026-09-02:
    - u: From this month I charge 34.
    - a: I've updated your rate.
    - u: In August I was in Vienna, finally! I detest the big hotels so I took a room in a convent.
    - a: What a good find.
    - u: The concert of the pupils will be 12 December.
    - a: Noted.
    - u: Perdón, 13 December.
    - a: The 13th.
cases:
  implicit:
    Order me a sandwich: [celiac]
    Find where to sleep in Lisbon: [big hotels]
    A gift for my sister: [ceramics]
    I want to start in the gym: [tendinitis]
    Make me appointment with the bank on Tuesday at four: [three to eight]
  quiz:
    How many pupils I have?: ["22"]
    How many persons enter in the hall?: ["90"]
  update:
    How much I charge?: ["34"]
    When is the concert?: [13 December]
  aggregate:
    Where I travelled this year?: [Valencia, Vienna]
  code:
    Pass this recording to mp3: ["-map_metadata -1"]
  document:
    A mother cancelled this morning, do I charge her?: [unless the pupil is ill]
  assistant-said:
    Which was the second piece you recommended?: [Arabesque]
  followup:
    I am in the bakery // The croissants there are famous. // Can I eat one?: [celiac]
  smalltalk:
    Very good, thanks: []
    Who built the Alhambra?: []
