"""English word lists."""

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are aren't as at be because been before being
    both but by can can't cannot could couldn't did didn't do does doesn't doing don't down during
    each for from had hadn't has hasn't have haven't having he her here hers herself him himself his
    how i if in into is isn't it its itself just may me might more most must my myself no nor not of
    off on once only onto or other our ours ourselves out over own same shall she should shouldn't
    so some such than that the their theirs them themselves then there these they this those through
    to too under until up us very was wasn't we were weren't what when where which while who whom
    whose why will with won't would wouldn't you your yours yourself yourselves
    """.split()
)

# Forms that a suffix stripper cannot join to their base. Those with a second meaning ("left",
# "rose", "lay") are left out.
IRREGULAR = {
    form: base
    for base, *forms in map(
        str.split,
        """
        become became, begin began begun, bite bitten, blow blew blown, break broke broken,
        bring brought, build built, buy bought, catch caught, child children, choose chose chosen,
        come came, deal dealt, dig dug, draw drew drawn, drink drank drunk, drive drove driven,
        eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found,
        fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen, get got gotten,
        give gave given, go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden,
        hold held, keep kept, know knew known, lead led, learn learnt, lend lent, lose lost,
        make made, man men, mean meant, meet met, mouse mice, pay paid, ride rode ridden, run ran,
        say said, see saw seen, seek sought, sell sold, send sent, shoot shot, show shown,
        sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood,
        steal stole stolen, swim swam swum, take took taken, teach taught, tell told, think thought,
        throw threw thrown, tooth teeth, understand understood, wake woke woken, wear wore worn,
        win won, woman women, write wrote written
        """.split(","),
    )
    for form in forms
}

NEGATIONS = frozenset(
    """
    no not never none nobody nothing nowhere neither nor without cannot hardly barely scarcely
    rarely seldom nope nah aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt
    shouldnt wasnt werent wont wouldnt
    """.split()
)

# Words that carry a conversation and tell nothing. A clause made of these alone is filler.
FILLER = frozenset(
    """
    absolutely actually agree ah amazing anyway anyways aw awesome aww basically btw bye cheers
    congrats congratulations cool course dear definitely dude exactly fantastic glad good gosh
    gotcha great ha haha hahaha hear hello hey hi hm hmm honestly incredible indeed lmao lol lot
    lovely man much nice oh ok okay omg ooh please really right see sound sounds sure thank thanks
    totally true uh um way well whoa wonderful wow yay yeah yep yo yup
    """.split()
)

# With those, the words of greetings, thanks and acknowledgements.
ACKNOWLEDGEMENTS = frozenset(
    """
    afternoon ahead alright appreciate appreciated brilliant certainly choice day done enjoy evening
    excellent fine get go goodbye goodnight got happy hiya help helpful helps hope idea ideas im
    k kk know later let lets luck maybe means morning nah news night nope noted np perfect
    pleasure pls plz problem question sense makes sorry soon suggestion suggestions super sweet ta
    talk take care thats thx tips today ty u understood updated welcome whats worked works worries
    ya yes aight bet brb gotta kind mate pal recorded remember saved splendid record
    """.split()
)

PETS = frozenset("cat dog hamster horse kitten parrot pet pup puppy rabbit snake turtle".split())
# What someone can be to a speaker. "My sister Robin" ties the word to the name.
ROLES = (
    frozenset(
        """
    accountant advisor assistant aunt boss boyfriend brother child coach colleague cousin coworker
    dad daughter dentist doctor ex father fiance fiancee flatmate friend girlfriend granddaughter
    grandfather grandma grandmother grandpa grandson husband kid landlord lawyer manager mentor mom
    mother mum nanny neighbor neighbour nephew niece partner roommate sister son spouse supervisor
    teacher therapist trainer tutor uncle vet wife
    """.split()
    )
    | PETS
)
# These are also used as names: "Dad has moved".
PARENTS = "dad|mum|mom|grandma|grandpa"
TITLES = frozenset("dr doctor mr mrs ms miss prof professor".split())
