# A sales manager who dictates between calls, with an agent that knows the price rules.
notes:
  - Discounts of up to 12% need no approval, as long as the term is two years or more and the customer pays annually in advance.
  - The Team plan is $38 a seat a month, and the Enterprise plan $61.
  - Trials last 21 days, and can be extended once.
  - We do not sign customers' own contracts below $50,000 a year.
  - Data can be hosted in Frankfurt, Sydney or Virginia.
  - Security questionnaires go to trust@example.com, and take about a week.
  - Never promise a date for anything on the roadmap.
  - Commission is paid in the month after the customer's first payment.
sessions:
  2026-03-02:
    - u: okay so just got off with brightwell logistics the buyer is a guy called anders he wants 140 seats but he's nervous about single sign on and he hates being called on mondays
    - a: I've noted Brightwell, 140 seats, and the concern about single sign-on.
    - u: and when you write my follow ups keep them to three sentences nobody reads more than that
    - a: Three sentences.
  2026-04-15:
    - u: um i'm flying to denver for the summit may sixth i'm delta platinum so stick with them and i always stay at a marriott for the points
    - a: Delta and Marriott.
    - u: how should i handle the price objection from kestrel health
    - a: "Try these in order:\n\n1. Ask what they compare it with.\n2. Put a figure on the hours that they lose today.\n3. Offer a longer term before you offer a lower price."
    - u: good stuff
  2026-06-29:
    - u: closed kestrel ninety two thousand a year so that's me at seventy percent of quota
    - a: Congratulations!
    - u: i don't drink so when i take clients out find somewhere that's about the food not the bar
    - a: Understood.
    - u: anders left brightwell by the way the new contact is shauna
    - a: Updated.
  2026-09-08:
    - u: closed brightwell finally they went with two hundred seats
    - a: Well done.
    - u: my boss renata wants the forecast every thursday by noon
    - a: Every Thursday by noon.
    - u: alright talk later
cases:
  implicit:
    write a follow up to the people i met today: [three sentences]
    get me to chicago next tuesday: [delta]
    find a place to take a client tonight: [don't drink]
    i need a room in austin: [marriott]
    tell them the new dashboard is coming in march: [Never promise]
  document:
    can i give them ten percent off: [pays annually in advance]
    they want to use their own paper: ["$50,000"]
    can we keep their data in europe: [Frankfurt]
    they need more time to evaluate: [extended once]
    when do i get paid on this deal: [month after]
    what does enterprise cost: ["$61"]
  quiz:
    how big was the kestrel deal: [ninety two]
    who's my manager: [renata]
    when is the forecast due: [thursday]
  update:
    who do i talk to at brightwell: [shauna]
    how many seats does brightwell have: [two hundred]
  aggregate:
    which deals have i closed: [closed kestrel, closed brightwell]
  assistant-said:
    what did you tell me about price objections: [longer term]
  followup:
    i should check in with brightwell // Shall I draft an email? // yes who's it going to: [shauna]
  smalltalk:
    okay great: []
    hey there good morning: []
    how tall is the eiffel tower: []
