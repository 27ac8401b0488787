# A retired teacher who writes in full sentences.
sessions:
  2026-01-12:
    - u: Good morning. My name is Harold Pemberton, I am 74, and I live in Shrewsbury with my wife Enid.
    - a: Good morning, Harold. It is a pleasure to meet you. What can I help with?
    - u: I should tell you that I take warfarin, so I must be careful with other medicines and with cranberry juice.
    - a: Thank you. I will keep the warfarin in mind whenever medicines come up.
    - u: Kindly avoid abbreviations when you write to me. I never know what they stand for.
    - a: Certainly, I will spell everything out.
  2026-02-03:
    - u: The roses have black spot again. What would you advise?
    - a: "Three things usually bring it under control:\n\n1. **Clear fallen leaves**, since the spores overwinter in them.\n2. **Mulch** with well-rotted manure in March.\n3. **Spray with sulphur** every fortnight from April.\n\nWould you like a calendar for it?"
    - u: No, thank you. I will not use chemical sprays in the garden, on account of the hedgehogs.
    - a: Quite right. The first two will do a good deal by themselves.
  2026-03-09:
    - u: Our granddaughter Tilly turns nine on the 21st of August. She is quite besotted with horses.
    - a: How lovely. A riding lesson might make a fine present.
    - u: Her brother Rufus is twelve, and thinks of nothing but chess.
    - a: Noted.
    - u: Enid cannot manage stairs since her hip operation, so any hotel must have a lift or a ground floor room.
    - a: Understood. I will look only for step-free places.
  2026-04-14:
    - u: We had four days in Whitby last week, and the weather was splendid.
    - a: That sounds delightful. How did you travel?
    - u: By rail. I gave up driving last autumn, and I detest coaches.
    - a: Then the train it shall be. Do you have a railcard?
    - u: Yes, a senior one, valid until next October.
  2026-05-22:
    - u: Could you suggest something to read? I am fond of naval history.
    - a: "You might enjoy these:\n\n1. **The Command of the Ocean** by N. A. M. Rodger - a thorough account of the navy from 1649 to 1815, and a very readable one.\n2. **The Wager** by David Grann - a shipwreck and a mutiny off Patagonia, told from the journals.\n3. **Castles of Steel** by Robert Massie - the Great War at sea, with fine portraits of the admirals.\n4. **Erebus** by Michael Palin - the life of one ship, from the Antarctic to the Arctic."
    - u: Splendid. I need large print these days, as my eyes are not what they were.
    - a: The library can order large print editions.
  2026-06-30:
    - u: Please note that the optician will see me on 9 September at half past ten.
    - a: "Noted: the optician on 9 September at 10:30."
    - u: I beg your pardon, I meant the 16th.
    - a: Changed to 16 September.
    - u: My doctor is Dr Anand at the Mytton Oak surgery, telephone 01743 555 019.
    - a: Thank you.
  2026-08-11:
    - u: I play bridge on Thursday afternoons, so never arrange anything then.
    - a: I will keep Thursday afternoons clear.
    - u: The boiler man, Mr Kowalski, charged ninety pounds and says the pump will need replacing before winter.
    - a: Shall I remind you in October?
    - u: Yes please.
  2026-10-05:
    - u: We spent a weekend in Ludlow for our golden wedding. Enid is very partial to freesias, and I had some sent to the room.
    - a: Congratulations to you both.
    - u: I find curry far too hot, and prefer plain English cooking.
    - a: Understood. What do you usually spend on a meal out?
    - u: Twenty-five pounds each at the very most.
    - u: Thank you, that will be all.
cases:
  implicit:
    I have a headache. What might I take for it?: [warfarin]
    Please find us a hotel in York for two nights.: [lift]
    How should we get to Edinburgh?: [[rail, gave up driving]]
    What shall I buy for my granddaughter?: [horses]
    I need a Christmas present for Rufus.: [chess]
    The greenfly are dreadful this year. What can be done?: [chemical sprays]
    Would you arrange for the window cleaner to call this week?: [Thursday]
    Suggest somewhere for luncheon.: [plain English, Twenty-five pounds]
    Please order a novel for me.: [large print]
    I should like to send my wife some flowers.: [freesias]
    Will it rain here tomorrow?: [Shrewsbury]
    The radiators are cold.: [pump]
  quiz:
    When is Tilly's birthday?: [21st of August]
    What is the surgery's telephone number?: [01743 555 019]
    How much did the boiler man charge?: [ninety pounds]
    When does my railcard run out?: [next October]
    Which medicine do I take?: [warfarin]
    Where did we go for our anniversary?: [Ludlow]
    How old am I?: ["74"]
  update:
    When do I see the optician?: [16th]
  aggregate:
    Where have we been on holiday this year?: [Whitby, Ludlow]
    Tell me about my grandchildren.: [Tilly, Rufus]
  assistant-said:
    What was the third book that you suggested?: [Castles of Steel]
    Which book did you say was about a mutiny?: [The Wager]
    What did you tell me to do about the black spot?: [fallen leaves, Mulch]
  followup:
    Tilly is coming on Sunday. // How nice. Shall we plan an outing? // What does she like?: [horses]
    I must ring the doctor. // Of course. Is it urgent? // What is his number?: [01743 555 019]
    There is a guest house in Tenby that Enid admires. // It has a room free in May. Shall I reserve it? // Yes, do.: [lift]
  smalltalk:
    Good afternoon.: []
    That is most kind of you.: []
    Who composed the Enigma Variations?: []
    How many furlongs are there in a mile?: []
