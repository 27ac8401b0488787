# A parent of three who writes in a hurry, with emoji, and mentions things in passing.
sessions:
  2026-02-01:
    - u: ok need a birthday cake idea for Zuri, she's turning 6 on the 19th 🎂 no sesame in anything, she ended up in A&E last time
    - a: "Three ideas:\n\n1. **Rainbow layer cake** with buttercream\n2. **Hedgehog cake** with chocolate buttons\n3. **Ice cream cake**, which needs no baking\n\nThe hedgehog is the easiest."
    - u: hedgehog!! 😍
    - a: A good choice.
  2026-03-09:
    - u: can you word a message to the school, Kofi has lost ANOTHER jumper. he's in Mr Pruitt's class
    - a: "Dear Mr Pruitt, Kofi has mislaid his jumper. Could you look in lost property? Many thanks."
    - u: perfect. honestly between his football on saturdays 9-11 and the baby I never sit down
    - a: That is a full week.
    - u: my husband Femi is offshore 3 weeks on 3 weeks off so half the time its just me
    - a: That explains it.
  2026-04-26:
    - u: we finally got the 7 seater! a Touran, diesel
    - a: More room for everyone.
    - u: and I've gone back to work tues weds thurs, payroll at the council
    - a: How is it going?
    - u: knackering. I dont do fiddly recipes anymore, if its not one pan its not happening
    - a: One pan it is.
  2026-06-14:
    - u: whats a good present for my mother in law
    - a: What does she enjoy?
    - u: crosswords and her orchids mainly
    - a: A humidity tray for the orchids, or a crossword dictionary.
    - u: ooh ok. we went to Tenby at half term btw, gorgeous, but never again in a tent 😩
    - a: No more tents.
  2026-08-30:
    - u: Kofi's packed in football, he does karate now, thursdays at 5
    - a: I've noted the change.
    - u: just back from a week in Brittany. ferry was grim, I was sick the whole way
    - a: Oh no. Was the rest good?
    - u: lovely. we're skint now though so nothing pricey till christmas
    - a: I'll keep things cheap.
  2026-10-12:
    - u: dentist for the kids is nov 3 at 4
    - a: Got it.
    - u: no sorry nov 4
    - a: 4 November.
    - u: baby's called Ife if I never said! she's 14 months and into everything
    - a: A lovely name.
    - u: 👍
cases:
  implicit:
    what can I make for dinner: [one pan]
    order hummus and pittas for the kids: [sesame]
    ideas for february half term away: [tent]
    should we take the boat to Ireland: [sick the whole way]
    xmas present for Femi's mum: [orchids]
    book me a haircut on wednesday morning: [tues weds thurs]
    something to do this weekend: [skint]
    where's the cheapest fuel: [diesel]
    can Kofi go to a party thursday at 5: [karate]
  quiz:
    who's Kofi's teacher: [Pruitt]
    how old is the baby: [14 months]
    when is Zuri's birthday: [19th]
    what's Femi's rota: [3 weeks on]
    what do I do for work: [payroll]
  update:
    when's the dentist: [nov 4]
    what sport does my son do: [karate]
  aggregate:
    where did we go on holiday this year: [Tenby, Brittany]
    what are my kids called: [Zuri, Kofi, Ife]
  assistant-said:
    what was the second cake you suggested: [Hedgehog]
    what did you say to get my mother in law: [humidity tray]
  followup:
    Zuri's been invited for tea // Nice! What are they having? // stir fry, is that ok for her: [sesame]
    looking at campsites in Devon // There is one by the beach with pitches free. // should I go for it: [tent]
  smalltalk:
    hiya: []
    haha love it: []
    night night: []
    why is the grass green: []
    whats 12 x 14: []
