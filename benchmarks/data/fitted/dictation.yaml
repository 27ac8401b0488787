# A parent who dictates while driving, so there is no punctuation.
sessions:
  2026-01-08:
    - u: okay so um my name is renee and i live in tucson with my husband luis and our two kids sofia who's ten and mateo who's four and i'm a dental hygienist
    - a: Nice to meet you, Renee. How can I help?
    - u: so the big thing is mateo has a really bad egg allergy we carry an epipen everywhere and also i'm usually driving so just keep it short okay
    - a: Understood. No egg for Mateo, and short answers.
  2026-02-17:
    - u: remind me sofia has soccer tuesdays and thursdays at five thirty at udall park and her coach is named brandon
    - a: Saved.
    - u: actually wait they changed it to six
    - a: Okay, six o'clock.
    - u: oh and i do school pickup at two forty five every day so never book me anything between two and three thirty
    - a: I'll keep that clear.
  2026-03-21:
    - u: we just got back from san diego the kids loved the zoo but the motel was gross i'm never staying anywhere without a pool and free breakfast again
    - a: Noted for next time.
    - u: luis hates flying so we pretty much drive everywhere we have a twenty eighteen honda odyssey
    - a: Road trips it is.
  2026-04-30:
    - u: what's something quick for dinner
    - a: "Three quick ones:\n\n1. Black bean quesadillas, ten minutes.\n2. Sheet pan sausage and peppers, twenty-five minutes.\n3. Turkey taco bowls, twenty minutes."
    - u: sofia won't touch anything spicy and she can't stand mushrooms
    - a: I'll keep it mild.
    - u: thanks
  2026-06-12:
    - u: so my mom gloria is turning seventy on november ninth and we're throwing a surprise party so don't say anything about it if i have you message her
    - a: My lips are sealed. What does she enjoy?
    - u: quilting and old mariachi records mostly
    - a: Lovely. How much would you like to spend?
    - u: like six hundred dollars tops
  2026-08-04:
    - u: the pediatrician is doctor whitfield and the number is five two zero five five five zero one eight eight
    - a: Saved.
    - u: um the ac guy came today and said the capacitor was shot it was two hundred and ten dollars and there's a one year warranty on the part
    - a: Good to have on record.
  2026-09-26:
    - u: so i started at a new office it's called catalina smiles and i'm off on fridays now which is amazing
    - a: Congratulations!
    - u: yeah and i've been getting these migraines so i cut out red wine and i'm trying to walk every morning
    - a: I hope it helps.
    - u: we went camping up on mount lemmon last weekend and mateo lost his stuffed shark
    - a: Oh no.
cases:
  implicit:
    find me a birthday cake recipe for mateo: [egg allergy]
    order breakfast for the kids: [egg allergy]
    book me a haircut tomorrow afternoon: [between two and three thirty]
    find us a hotel in flagstaff: [pool]
    how should we get to denver for thanksgiving: [hates flying]
    text my mom and ask what she's doing in november: [surprise party]
    what should i get my mom: [quilting]
    what can i make for dinner that the kids will eat: [spicy]
    the air conditioner stopped again: [warranty]
    pick a drink for date night: [red wine]
    is it going to be hot this weekend: [tucson]
  quiz:
    what's the soccer coach's name: [brandon]
    when is my mom's birthday: [november ninth]
    what's the party budget: [six hundred]
    what kind of car do we have: [odyssey]
    call the pediatrician: [five two zero]
    how much was the ac repair: [two hundred and ten]
    what day am i off: [fridays]
  update:
    what time is soccer: [changed it to six]
    where do i work: [catalina smiles]
  aggregate:
    where did we go this year: [san diego, mount lemmon]
  assistant-said:
    what was the second dinner you suggested: [sausage and peppers]
  followup:
    mateo wants french toast // Want a recipe? // can he have that: [egg allergy]
    i need to call doctor whitfield // Sure, now? // yeah what's the number: [five two zero]
  smalltalk:
    um okay: []
    okay thanks bye: []
    how many tablespoons in a cup: []
    hey are you still there: []
