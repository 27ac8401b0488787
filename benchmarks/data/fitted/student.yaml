# A student who types in lower case, with slang and typos.
sessions:
  2026-01-20:
    - u: yo im dev, 2nd year mech eng at purdue
    - a: Hey Dev! What are we working on?
    - u: fyi im alergic to shellfish, like hospital level
    - a: Got it, no shellfish anywhere near your food.
    - u: n keep ur answers short i dont read essays lol
    - a: Will do.
  2026-02-11:
    - u: thermo midterm is march 4 and im cooked
    - a: "Here's a plan:\n\n- **Week 1:** first law and property tables\n- **Week 2:** entropy and cycles\n- **Week 3:** past papers, timed\n\nStart with the tables."
    - u: bet. videos dont work for me tho i only learn by doing problems
    - a: Then go straight to the problem sets.
    - u: wait no its march 6 they moved it
    - a: Updated.
  2026-03-15:
    - u: got a 88!!
    - a: Nice work!
    - u: im broke af btw, like 40 bucks a week for food
    - a: Rice, beans and eggs go a long way. What can you cook with?
    - u: just a microwave n a rice cooker
    - a: That's enough for plenty.
  2026-04-02:
    - u: spring break was sick, drove to nashville w marcus and jo
    - a: Sounds fun!
    - u: marcus is my roomate, he still owes me 65 for gas
    - a: Want a reminder to ask him?
    - u: nah
    - u: my gf anika is vegan n super into thrifting, her bday is oct 2
    - a: Noted.
  2026-05-19:
    - u: landed an internship at cummins!! starts june 1, 27 an hr
    - a: Congratulations!
    - u: i work out at 6am so dont put anything before 8
    - a: Nothing before 8.
    - u: messed up my shoulder benching, pt says no pressing or overhead stuff til august
    - a: Legs and core it is.
  2026-07-08:
    - u: how do i plot a csv in matlab
    - a: "Use `readtable`:\n\n```matlab\nT = readtable('run3.csv');\nplot(T.time, T.torque);\n```\n\nAdd `grid on` if you like."
    - u: ty. my laptop is a 2019 macbook air so it cant run solidworks
    - a: The lab's remote desktops can.
  2026-09-01:
    - u: back on campus, new apt is 410 waldron st unit 3
    - a: Welcome back.
    - u: i hate horror movies, anime and heist stuff all day
    - a: Good to know.
    - u: went to chicago last wknd for a concert
    - a: Who did you see?
    - u: tyler the creator
  2026-10-21:
    - u: any good headphones under 100
    - a: "| Model | Price | Note |\n|---|---|---|\n| Soundcore Q30 | $79 | Best noise cancelling |\n| JBL Tune 760 | $89 | Lightest |\n| Sony CH520 | $49 | Longest battery |\n\nI'd get the Soundcore Q30."
    - u: copped
    - u: switched my major to aerospace btw
    - a: Big move!
    - u: lol ya
cases:
  implicit:
    whats a good dinner for tonite: [microwave]
    order me some fried rice: [shellfish]
    gimme a gym routine: [no pressing]
    help me study for fluids: [doing problems]
    pick a movie for tonight: [horror]
    gift idea for my girlfriend: [thrifting]
    where should i take anika to eat: [vegan]
    schedule advising tmrw morning: [before 8]
    make me a grocery list: [40 bucks]
    update my resume: [cummins]
    can i install ansys on my computer: [macbook air]
  quiz:
    whats my address: [410 waldron]
    how much does marcus owe me: ["65"]
    when is anikas bday: [oct 2]
    what did i get on the midterm: ["88"]
    how much did the internship pay: [27 an hr]
    who did i see in chicago: [tyler]
    whos my roommate: [marcus]
  update:
    whats my major: [aerospace]
    when was the thermo midterm: [march 6]
  aggregate:
    what trips did i take: [nashville, chicago]
  assistant-said:
    which headphones did u say to get: [Soundcore]
    show me that matlab plot thing again: ["plot(T.time, T.torque)"]
    what was the study plan u gave me: [entropy]
  followup:
    anika is coming over // Nice, are you cooking? // ya can she have ramen: [vegan]
    gotta text marcus // What about? // how much was it again: ["65"]
    craving paella // There's a Spanish place nearby that delivers. Order it? // yeah do it: [shellfish]
  smalltalk:
    sup: []
    lmaooo: []
    aight bet: []
    whats the derivative of tan x: []
    who won the 1998 world cup: []
