# A sheep farmer in New Zealand, brief and colloquial.
sessions:
  2026-01-18:
    - u: Gidday. Name's Wiremu, run 1800 ewes out past Taihape.
    - a: Good to meet you, Wiremu. What can I do for you?
    - u: One wasp sting and I'm in the chopper to hospital, so there's always a pen in the ute.
    - a: I'll remember that.
    - u: Hectares and kilos with me mate, none of that imperial rubbish.
    - a: Metric it is.
  2026-03-06:
    - u: Worms are bad in the lambs. White drench does nothing here any more, resistant as.
    - a: "Options:\n\n1. **Zolvix** as a knockout drench.\n2. **Faecal egg counts** ten days after.\n3. **Graze cattle** behind the lambs to clean the pasture."
    - u: Sweet. Vet's Moana at Ruapehu Vets, 06 555 0171.
    - a: Saved.
  2026-05-11:
    - u: No cell coverage on the farm between 7 and 5 so don't line up any calls then.
    - a: Evenings only.
    - u: Shearing gang's booked for 8 December.
    - a: Noted.
    - u: Sorry, make that the 11th.
    - a: Changed.
  2026-07-23:
    - u: Took the missus to Rarotonga for a week. Hine loves snorkelling, can't stand the cold.
    - a: Sounds like a good break. What do you drive?
    - u: 2015 Hilux, diesel.
    - u: Our boy Tama's at Lincoln doing ag science, mad keen on duck shooting.
    - a: Good on him.
  2026-09-30:
    - u: Did my back in lambing. Doc reckons no lifting over 10 kg till Christmas.
    - a: Take it easy.
    - u: Bank's capped the overdraft at 60k so no big spending this season.
    - a: Understood.
    - u: Heading dog's name is Fly, she's getting on, eleven now.
    - u: Cheers
cases:
  implicit:
    There's a nest under the woolshed, how do I get rid of it?: [wasp sting]
    Order drench for the hoggets: [resistant]
    Tee up a call with the accountant tomorrow: [between 7 and 5]
    Birthday present for Tama?: [duck shooting]
    Where should I take Hine next winter?: [snorkelling]
    Should I buy a new tractor?: [overdraft]
    Planning to stack the hay myself this weekend: [no lifting]
    What oil does the ute take?: [Hilux]
    What's the forecast?: [Taihape]
  quiz:
    Vet's number?: [06 555 0171]
    How many ewes have I got?: ["1800"]
    How old's the dog?: [eleven]
  update:
    When's shearing?: [11th]
  assistant-said:
    What was that drench you recommended?: [Zolvix]
  followup:
    Tama's home next week // Nice. Anything planned? // What's he studying again?: [ag science]
  smalltalk:
    Yeah nah all good: []
    Morning: []
    What's the capital of Chile?: []
