# What an agent has written down about its user, in the third person.
notes:
  - The user's name is Kwame, and he lives in Accra.
  - User is allergic to sesame.
  - User wants replies in plain text, without Markdown.
  - Works as a radiographer at Korle Bu hospital, mostly on night shifts.
  - Is saving for a house, and wants to keep holidays under 900 dollars.
  - Supports Asante Kotoko.
  - Gets motion sickness on boats.
  - His sister Abena is getting married on 14 March in Kumasi.
  - Prefers audiobooks to print, especially biographies.
  - Plays the bass guitar in a church band on Sundays.
  - Has a Samsung Galaxy A54 and no laptop.
  - Does not eat pork.
  - Is learning French, and is at about level A2.
  - His passport expires in June 2027.
  - Dislikes running, but swims twice a week.
  - His landlord is Mr Tetteh, and the rent is due on the 5th.
cases:
  implicit:
    Get me some hummus and falafel: [sesame]
    Plan a week away for me: [900 dollars]
    Should I take the ferry or the bus?: [motion sickness]
    Recommend something to read: [audiobooks]
    Suggest a way to get fitter: [swims]
    Which photo editor should I install?: [Samsung]
    Book me a flight to London for August 2027: [passport]
    Can we meet on Sunday morning?: [church band]
    Find me a podcast to practise with: [French]
    Give me a barbecue menu: [pork]
  quiz:
    When is the wedding?: [14 March]
    When do I pay the rent?: [5th]
    What do I do for a living?: [radiographer]
    Which team do I follow?: [Kotoko]
  smalltalk:
    morning!: []
    cheers mate: []
    How do rainbows form?: []
