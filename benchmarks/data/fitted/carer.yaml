# A night nurse who looks after her father, and writes long, tired messages.
sessions:
  2026-01-08:
    - u: Hi. I'm Maureen, I do nights on a renal ward and I look after my dad the rest of the time, so I need all the help I can get.
    - a: That is a lot to carry. Where shall we start?
    - u: Dad's tablets I suppose. He's on apixaban and bisoprolol, and he must never have ibuprofen, the consultant was very clear. Can you make me a chart?
    - a: "| Time | Tablet | Dose |\n|---|---|---|\n| 08:00 | Apixaban | 2.5 mg |\n| 08:00 | Bisoprolol | 5 mg |\n| 20:00 | Apixaban | 2.5 mg |\n\nCheck it against the labels."
    - u: Lovely, thanks.
    - a: You're welcome.
  2026-02-14:
    - u: Sorry for the late reply, I sleep from nine till three so anything in the daytime is hopeless. What was I going to ask. Oh yes, he's gone off his food.
    - a: Is it appetite, or is eating difficult?
    - u: He can't chew much since the new dentures, so it all has to be soft. He'll eat anything with custard on it.
    - a: "Some soft meals to try:\n\n1. Fish pie with plenty of sauce\n2. Cottage pie\n3. Scrambled eggs with cream cheese\n4. Rice pudding"
    - u: He liked the fish pie!
    - a: Good news.
  2026-03-30:
    - u: My brother Declan says he'll take Dad one weekend a month, which I'll believe when I see it. He's in Preston.
    - a: It would give you a rest.
    - u: The key safe code is 2719 in case I forget again.
    - a: Saved.
    - u: I've started doing watercolours at the library, it's the only hour I get to myself
    - a: That sounds restful.
  2026-05-11:
    - u: Car failed its MOT and isn't worth fixing so I'm on the buses for the foreseeable.
    - a: I'm sorry. Do you want timetables?
    - u: Not now. Dad's review is on the 21st of May with Dr Achebe.
    - a: Noted.
    - u: Sorry, the 27th. I was looking at the wrong letter.
    - a: The 27th it is.
  2026-07-02:
    - u: They've put the bisoprolol down to 2.5 because he was getting dizzy.
    - a: I'll remember that.
    - u: We had a day in Southport last week, he loved the pier. I can't abide coach trips but it was worth it.
    - a: What a nice outing.
    - u: What benefits could I claim?
    - a: "You may qualify for:\n\n- **Attendance Allowance**, paid to your father\n- **Carer's Credit**, which protects your pension\n- A council tax reduction\n\nStart with Attendance Allowance, as the others can depend on it."
    - u: Right, I'll do that.
  2026-09-19:
    - u: Took him to the Lakes for his 86th. Rained solid.
    - a: Did he enjoy it all the same?
    - u: He did. He's deaf as a post now so we just sat and looked at the water.
    - a: That sounds peaceful.
    - u: I've moved to day shifts by the way, from October. Seven till half three.
    - a: That will be a big change.
    - u: ta love
cases:
  implicit:
    Dad's got a sore shoulder, what can I give him?: [ibuprofen]
    What shall I do him for tea?: [soft]
    How do I get us to the hospital on Monday?: [buses]
    I want to treat myself to something for my birthday: [watercolours]
    Find us a little trip for the spring: [coach trips]
    Would Dad like an audiobook?: [deaf]
    Book me a hair appointment: [day shifts]
    I need a weekend off: [Declan]
  quiz:
    What's the code for the key safe?: ["2719"]
    Where does my brother live?: [Preston]
    How old is Dad?: [86th]
    Who is Dad's doctor?: [Achebe]
    What ward am I on?: [renal]
  update:
    When was Dad's review?: [27th]
    How much bisoprolol is he on?: [down to 2.5]
    What shifts do I work?: [day shifts]
  aggregate:
    Where have I taken Dad this year?: [Southport, Lakes]
  assistant-said:
    Which benefit did you say to apply for first?: [Attendance Allowance]
    What were those soft meals you suggested?: [Cottage pie]
  followup:
    Dad has a headache // Has he had anything for it? // No, can he have one of mine?: [ibuprofen]
    I'm doing the food shop // There is an offer on steak. // Would he manage that?: [soft]
  smalltalk:
    Morning: []
    That's smashing, thank you: []
    How many furlongs in a mile?: []
    Who was Florence Nightingale?: []
