# A writer who rambles, and mentions what matters in passing.
sessions:
  2026-02-02:
    - u: So I've finally started the second novel, which is set in a lighthouse on the Faroes in 1911, and I keep getting distracted because the cat (Brontë, she's seventeen and on kidney food) insists on sitting on the keyboard. Anyway, could you help me name the keeper?
    - a: "A few that fit the time and place:\n\n- **Jógvan**, the local form of John\n- **Símun**, plain and common\n- **Tróndur**, with an echo of the sagas"
    - u: Tróndur it is. Oh, and whatever you do, please never rewrite my sentences, just point at what's wrong and let me fix it.
    - a: Understood. I'll comment and leave the words to you.
  2026-03-27:
    - u: Ugh, what a week. My agent, Marguerite, wants the draft by the end of October, the boiler died, and I had to leave a dinner early because someone put walnuts in the salad and tree nuts close my throat right up. How long should a chapter be, do you think?
    - a: Most run between three and five thousand words, but the scene should decide.
    - u: Fair. I write best between five and nine in the morning, and I'm useless for anything if someone books a call in that stretch.
    - a: I'll protect those hours.
  2026-05-16:
    - u: I spent ten days in Tórshavn for research and it rained on all of them, which was perfect. I went by ferry since I haven't flown since 2019 and don't intend to start.
    - a: That sounds like good material. What did the trip cost?
    - u: About nineteen hundred, all in.
    - a: Keep the receipts for your tax return.
  2026-07-04:
    - u: I've hit 48,000 words! I do everything in Scrivener on an old iMac, by the way, I can't abide Google Docs. My brother Anselm read the first part and said the wife, Sunniva, is too passive, and annoyingly he's right.
    - a: Give her a secret that the keeper needs.
    - u: Ooh. Yes.
  2026-09-19:
    - u: Marguerite has pushed the deadline to the 15th of January, thank heavens. I celebrated with a weekend in Hay-on-Wye and far too many second-hand books, mostly ghost stories, which I adore, whereas anything with a detective in it puts me to sleep.
    - a: A well-earned break.
    - u: I'm at 71,000 now. My wrist is killing me though, and the physio has banned typing for more than half an hour at a go.
    - a: Dictation might help.
    - u: Maybe. Thanks, you're a dear.
cases:
  implicit:
    Here's my opening paragraph, can you improve it?: [never rewrite]
    Find me a good pesto recipe.: [tree nuts]
    I've been invited to a festival in Barcelona, how do I get there?: ["haven't flown"]
    Set up a call with my publisher for Tuesday morning.: [five and nine]
    What should I read next?: [ghost stories]
    Order some treats for the cat.: [kidney food]
    Plan me a big writing day for Saturday.: [half an hour]
    What's the best way to share the manuscript for comments?: [Google Docs]
  quiz:
    What did I call the keeper?: [Tróndur]
    Who is my agent?: [Marguerite]
    What did my brother think of it?: [too passive]
    How much did the research trip cost?: [nineteen hundred]
    What year is the book set in?: ["1911"]
  update:
    When is the draft due?: [15th of January]
    What's my word count?: ["71,000"]
  aggregate:
    Where have I travelled this year?: [Tórshavn, Hay-on-Wye]
  assistant-said:
    What other names did you suggest for the keeper?: [Jógvan, Símun]
    How long did you say a chapter should be?: [five thousand]
  followup:
    Brontë is off her food. // Poor thing. Has she seen the vet? // How old is she again?: [seventeen]
  smalltalk:
    Oh, marvellous.: []
    Right, off to bed.: []
    What's the past participle of smite?: []
