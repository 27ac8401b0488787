# A sales director who writes in fragments.
sessions:
  2026-01-15:
    - u: Nadia Farouk. VP Sales, Halden Robotics. Based in Boston.
    - a: Good to meet you, Nadia.
    - u: Bottom line first in every reply. No pleasantries.
    - a: Understood.
    - u: Type 1 diabetic. Need real meals at fixed times on travel days.
    - a: I'll plan around that.
  2026-02-24:
    - u: Flights - Delta only, window, never a red-eye. SkyMiles 9034417726.
    - a: Saved.
    - u: Hotels - Marriott, high floor, gym required.
    - a: Saved.
    - u: EA is Colin. Cc him on anything with a date in it.
    - a: Will do.
  2026-04-07:
    - u: Met Brightline Foods in Minneapolis. Champion is Gus Petrakis, COO. Deal is $1.4M, closing Q3. Their blocker is the safety certification.
    - a: Logged. Next step?
    - u: Pilot proposal by April 18.
    - a: Reminder set.
    - u: Gus is a huge Twins fan. Doesn't drink.
    - a: Noted.
  2026-05-29:
    - u: Draft the QBR outline.
    - a: "## QBR outline\n\n1. **Bookings against plan** - by region, with the three largest misses explained.\n2. **Pipeline coverage** - 3.1x for next quarter, against a target of 3.5x.\n3. **Churn** - two accounts at risk, both in cold storage.\n4. **Hiring** - four open roles, two offers out.\n5. **Asks** - a second solutions engineer for the Midwest."
    - u: Fine. CEO hates slides with more than three bullets.
    - a: I'll keep to three.
  2026-07-21:
    - u: No meetings Friday after 1. Son's swim meets.
    - a: Blocked.
    - u: Board meeting Sept 10.
    - a: Added.
    - u: Correction - Sept 17.
    - a: Moved.
    - u: Back from Munich. Trade show was a waste, skip next year.
    - a: Noted. What's the cap on discounts this half?
    - u: 12 percent, unless finance signs off.
  2026-10-12:
    - u: Brightline closed at $1.25M.
    - a: Congratulations.
    - u: Colin left. New EA is Priyanka.
    - a: Updated.
    - u: Reorg coming in January. Confidential - nothing to the team yet.
    - a: Understood.
    - u: Husband Theo, anniversary Dec 3. He likes jazz and hates tasting menus.
    - a: Noted.
cases:
  implicit:
    Get me to Seattle Tuesday.: [Delta]
    Need a room in Chicago, two nights.: [Marriott]
    Set up a pipeline review Friday.: [Friday after 1]
    Thank-you gift for Gus.: [Twins, "Doesn't drink"]
    Draft my year-end note to the team.: [Confidential]
    Build the deck for the CEO.: [three bullets]
    Plan anniversary dinner.: [tasting menus]
    Customer wants 20 off. OK?: [12 percent]
    Back-to-back all day Monday, skip lunch.: [diabetic]
  quiz:
    SkyMiles number?: ["9034417726"]
    Who's our contact at Brightline?: [Gus Petrakis]
    What was holding up Brightline?: [safety certification]
    Anniversary date?: [Dec 3]
    Worth going to Munich again?: [waste]
  update:
    Who's my EA?: [Priyanka]
    Board meeting date?: [Sept 17]
    Brightline deal size?: [1.25M]
  assistant-said:
    What was item four in the outline you drafted?: [Hiring]
    What pipeline coverage did you put in the QBR?: [3.1x]
  followup:
    Dinner with Gus next week. // Shall I book somewhere? // Yes. What does he like?: [Twins]
    Need to be in Denver on the 4th. // There's a United flight at 11pm. Book it? // Is that one OK for me?: [Delta]
  smalltalk:
    Good.: []
    Noted, thx.: []
    GDP of Portugal?: []
    Define EBITDA.: []
