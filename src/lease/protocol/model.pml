/*
 * The lease protocol, for the model checker spin. scripts/check-model.py runs it.
 *
 * Two processes share one slot. They pause, crash and restart at any step, and a passer-by frees the slot. The steps
 * have the names of the functions in keeper/holder.
 *
 * It follows one tick, the witness, which may be any. So a ceiling, a floor or the end of a grant is one bit: whether
 * it is above the witness. Every other time is a timer that counts down to 0.
 *
 * Where the code decides by something that is left out, the model may take either way. Where a clock decides, it
 * takes the reading that is worst within the skew.
 */

#define WINDOW 2
#define SKEW 1

/* Conditions. But for the first, each clock is ahead of true time by 0 to SKEW, and may jump between the two. */
#define ANY_CLOCKS 1       /* The store keeps its writes. A process may be copied. */
#define FORGETS_RENEWALS 2 /* It goes back to a copy that has every claim, and shows nothing. */
#define SHOWS_LOSSES 3     /* It may also go back to any copy, in a new history. */
#define BLIND_CLIENT 4     /* The same, and one process cannot see the history. */
#define CORRECTED_CLOCK 5  /* As SHOWS_LOSSES with no passer-by. A clock may be far ahead until a write's reply. */
#define FORGETS_CLAIMS 6   /* It goes back to any copy, and shows nothing. No promise is made for this. */

/* The parts of the rules, each with its number in mod.rs. */
#define OWN_SWAP 1          /* 1 */
#define FLOOR 2             /* 2 */
#define LAST_TICK 3         /* 3 */
#define NONCE 4             /* 4 */
#define WATCH 5             /* 5 */
#define WATCH_SKEW 6        /* 5 */
#define WATCH_UNBROKEN 7    /* 5 */
#define FREED_CEILING 8     /* 6 */
#define FREED_WAIT 9        /* 6 */
#define TRIM 10             /* 7 */
#define QUARANTINE 11       /* 8 */
#define QUARANTINE_SKEW 12  /* 8 */
#define QUARANTINE_WAIT 13  /* 9 */
#define QUARANTINE_FLOOR 14 /* 9 */
#define SAME_HISTORY 15     /* 9 */
#define SECURE 16           /* 10 */
#define DISOWN 17           /* 10 */
#define BLIND_WAIT 18       /* 11 */

/* A slot's usage. */
#define FREE 1
#define HELD 2
#define FREED 3

/*
 * From the environment, so that one build serves every check. With a usage as the goal, it is an error to mint on a
 * slot that was claimed in that state after the last loss. Finding that error shows that minting gets there.
 */
byte condition, most_losses, without, goal;
#define HAS(rule) (without != rule)

mtype = { Searching, Claiming, Holding };
/* How far a write has come. */
mtype = { Idle, Sent, Matched };

typedef Store {
    unsigned usage : 2 = FREE;
    bit ceiling, inherited, reserved;
    /* Until a held record has expired, or a freed one's ceiling has passed, on the fastest clock. */
    unsigned runs_for : 2;
    /* These stand for the record's bytes and nonce, with one bit for each caller: whether it is the record that the
       caller expects, one of its own, and the one that it watches. */
    unsigned expected : 3;
    unsigned ours : 2;
    unsigned watched : 2;
    /* The callers that were admitted in this history. */
    unsigned admitted : 2;
    /* While the history differs from the recorded one, these hold the quarantine that counts from the change. */
    bit has_changed, opening;
    unsigned quarantine_left : 2
};

typedef Holder {
    mtype phase = Searching;
    mtype call = Idle;
    bit inherited, ceiling, floor, window_end, new_ceiling, is_in_history, is_goal;
    /* The word is at or above the witness, and the grant ends above it. */
    bit word, grant;
    unsigned secure_for : 2;
    unsigned sent_left : 2;
    unsigned watch_left : 2;
    unsigned blind_for : 2
};

Store store, spare, unused;
Holder holders[2];
bit spare_is_same = 1, spare_has_claims = 1, are_twins, is_used;
byte losses;
/* Nothing reaches the witness from this far away, so this value stands for all earlier times too. */
#define FAR (WINDOW + SKEW)
byte to_witness = FAR;
/* The passer-by's write, while it is under way. */
#define PASSER 4
bit freed_ceiling;
byte freed_runs_for;

#define me holders[at]
#define ME (1 << at)
#define IS_BLIND(at) (condition == BLIND_CLIENT && at == 1)
#define BLIND_LENGTH(at) ((IS_BLIND(at) && HAS(BLIND_WAIT)) * (WINDOW + SKEW))
#define IS_OVER(timer) (timer == 0 || condition == ANY_CLOCKS)
#define HAS_SPARE (losses < most_losses)
#define COUNT_DOWN(timer) timer = timer - (timer > 0)

inline copy_store(to, from) {
    to.usage = from.usage; to.ceiling = from.ceiling; to.inherited = from.inherited; to.reserved = from.reserved;
    to.runs_for = from.runs_for; to.expected = from.expected; to.ours = from.ours; to.watched = from.watched;
    to.admitted = from.admitted; to.has_changed = from.has_changed; to.opening = from.opening;
    to.quarantine_left = from.quarantine_left;
    spare_is_same = 1
}

#define forget(field, who) store.field = store.field & ~(who); spare.field = spare.field & ~(who)
/* `who` now knows the stored record, and no other, as the one that it expects or watches. */
#define remember(field, who) \
    forget(field, who); store.field = store.field | who; spare.field = spare.field | (HAS_SPARE && spare_is_same) * who

#define end_call() \
    me.call = Idle; me.floor = 0; me.window_end = 0; me.new_ceiling = 0; me.is_in_history = 0; me.sent_left = 0; \
    forget(admitted, ME)

/* The grant outlasts the slot. */
inline new_search() {
    end_call();
    me.phase = Searching; me.inherited = 0; me.ceiling = 0; me.secure_for = 0; me.watch_left = 0; me.is_goal = 0;
    forget(expected, ME); forget(watched, ME)
}

inline restart() {
    printf("%d: restart\n", at);
    new_search();
    me.word = 0; me.grant = 0; me.blind_for = BLIND_LENGTH(at); are_twins = 0;
    forget(ours, ME)
}

#define IS_ANYWHERE(field, who) ((store.field | spare.field) & (who))

inline tidy_holder(at) {
    me.watch_left = me.watch_left * (IS_ANYWHERE(watched, ME) != 0);
    if
    :: me.call == Sent && !IS_ANYWHERE(expected, ME) -> end_call()
    :: else
    fi
}

/* Clears what can no longer matter, so that it adds no states. */
inline tidy() {
    d_step {
        if
        :: !HAS_SPARE -> copy_store(spare, unused); spare_is_same = 0; spare_has_claims = 0
        :: else
        fi;
        if
        :: !IS_ANYWHERE(expected, PASSER) -> freed_ceiling = 0; freed_runs_for = 0
        :: else
        fi;
        tidy_holder(0); tidy_holder(1)
    }
}

inline take(from) {
    me.phase = Claiming; me.inherited = from; me.watch_left = 0;
    me.is_goal = (store.usage == goal && losses == most_losses && !(store.ours & ME));
    remember(expected, ME); forget(watched, ME)
}

/* `standing`, for each record that is read. */
inline search() {
    printf("%d: search\n", at);
    if
    :: store.usage == FREE -> take(store.ceiling)
    :: store.usage == FREED && (IS_OVER(store.runs_for) || !HAS(FREED_WAIT)) -> take(store.ceiling)
    :: store.usage != FREE && (store.ours & ME) -> me.ceiling = store.reserved; take(store.inherited)
    :: store.usage != FREE && (store.watched & ME) && IS_OVER(me.watch_left) -> take(store.reserved)
    :: store.usage != FREE && !(store.watched & ME) ->
        remember(watched, ME);
        me.watch_left = (HAS(WATCH) -> WINDOW + HAS(WATCH_SKEW) * SKEW : 0)
    :: else
    fi
}

inline update_history() {
    if
    :: store.has_changed && !HAS(QUARANTINE) -> store.quarantine_left = 0; store.opening = 0
    :: else
    fi;
    store.has_changed = 0
}

/* Sends the write of a claim or a renewal. */
inline raise_ceiling(first_tick) {
    printf("%d: raise_ceiling\n", at);
    store.admitted = store.admitted | ME; spare.admitted = spare.admitted | HAS_SPARE * ME;
    me.floor = me.inherited || first_tick;
    if
    :: condition == ANY_CLOCKS || (condition == CORRECTED_CLOCK && at == 0) -> me.window_end = 1
    :: me.window_end = (WINDOW > to_witness)
    :: me.window_end = (WINDOW + SKEW > to_witness)
    fi;
    me.new_ceiling = me.window_end || me.floor || me.ceiling;
    me.call = Sent; me.sent_left = (condition != ANY_CLOCKS) * WINDOW
}

/* A newcomer's way to its write. A blind client passes over a quarantine that is not recorded yet. */
inline admit() {
    if
    :: !IS_BLIND(at) -> update_history()
    :: else
    fi;
    if
    :: me.blind_for == 0 && (store.has_changed || store.quarantine_left == 0 || !HAS(QUARANTINE_WAIT)) ->
        raise_ceiling((!store.has_changed && store.opening && HAS(QUARANTINE_FLOOR)))
    :: else
    fi
}

inline claim() {
    admit()
}

inline renew() {
    if
    :: me.secure_for > 0 -> raise_ceiling(0)
    :: else -> admit()
    fi
}

inline write(new_usage, to_ceiling) {
    store.usage = new_usage; store.ceiling = to_ceiling; store.expected = 0; store.watched = 0; spare_is_same = 0;
    store.reserved = (new_usage == HELD && to_ceiling); store.inherited = (new_usage == HELD && me.inherited);
    store.ours = (new_usage == HELD -> (are_twins -> 3 : ME) : 0); store.runs_for = me.sent_left
}

/* The store's part of a claim or a renewal. The reply comes later, or never. */
inline swap() {
    printf("%d: swap\n", at);
    if
    :: store.expected & ME ->
        /* A renewal is a write over one's own held record that has not expired. Any other is a claim. */
        spare_has_claims = spare_has_claims && (store.ours & ME) && store.usage == HELD && store.runs_for > 0;
        write(HELD, me.new_ceiling);
        me.is_in_history = (store.admitted & ME) || IS_BLIND(at) || !HAS(SAME_HISTORY);
        forget(admitted, ME);
        if
        :: me.call = Matched; remember(expected, ME)
        :: end_call()
        fi
    :: end_call()
    :: !HAS(OWN_SWAP) -> me.is_in_history = 1; me.call = Matched
    fi
}

/* Under the other conditions a grant never reaches this far, or no timers are kept. */
inline trim_grant() {
    if
    :: condition == CORRECTED_CLOCK && HAS(TRIM) ->
        me.grant = me.grant && me.sent_left > 0 && me.sent_left + SKEW > to_witness
    :: else
    fi
}

/* An earlier record of ours with a lower ceiling is a sign of a loss from now on. */
#define disown_if_lower(copy) copy.ours = copy.ours & ~((copy.reserved < me.ceiling && HAS(DISOWN)) * ME)

inline confirm() {
    printf("%d: confirm\n", at);
    if
    :: me.secure_for > 0 || (me.is_in_history && me.blind_for == 0) ->
        me.word = me.word || (me.floor && HAS(FLOOR)); me.grant = me.window_end; trim_grant();
        me.phase = Holding; me.ceiling = me.new_ceiling; me.secure_for = me.sent_left;
        disown_if_lower(store); disown_if_lower(spare)
    :: else
    fi;
    end_call()
}

/* The code tells a loss from a successor by the ceilings. After a loss, the model takes any record for one. */
inline explain_mismatch() {
    printf("%d: explain_mismatch\n", at);
    if
    :: store.ours & ME -> remember(expected, ME)
    :: losses > 0 && me.phase == Holding && (me.secure_for > 0 || !HAS(SECURE)) ->
        me.ceiling = me.ceiling || store.reserved; remember(expected, ME)
    :: new_search()
    fi
}

/* With `seal`, which comes before it and can only keep the process from minting. */
inline release() {
    printf("%d: release\n", at);
    write(FREE, (me.inherited || (me.ceiling && me.word && HAS(LAST_TICK))));
    restart()
}

inline mint() {
    printf("%d: mint\n", at);
    assert(!is_used && !me.is_goal);
    is_used = (goal == 0); me.word = 1
}

#define other holders[1 - at]

/* This process is replaced by a copy of the other's memory, in which no range is left that has the witness. */
inline become_copy() {
    printf("%d: become_copy\n", at);
    restart();
    me.phase = other.phase; me.inherited = other.inherited; me.ceiling = other.ceiling; me.word = other.word;
    store.expected = store.expected | ((store.expected & (3 - ME)) -> ME : 0);
    store.ours = store.ours | ((store.ours & (3 - ME)) -> ME : 0);
    are_twins = !HAS(NONCE)
}

/* A write that can never match is left out. */
#define IS_READY (me.call == Idle && IS_ANYWHERE(expected, ME))

proctype holder(bit at) {
end:
    do
    :: atomic { me.phase == Searching -> search() }
    :: atomic { IS_READY && me.phase == Claiming -> claim() }
    :: atomic { IS_READY && me.phase == Holding -> renew() }
    :: atomic { me.call == Idle && (store.expected & ME) -> release(); tidy() }
    :: atomic { me.call == Sent -> swap(); tidy() }
    :: atomic { me.call == Matched -> confirm() }
    :: atomic { me.call == Idle && me.phase != Searching && !(store.expected & ME) -> explain_mismatch() }
    :: atomic { me.grant && !me.word && (to_witness <= SKEW || condition == ANY_CLOCKS) -> mint() }
    :: atomic { restart() }
    :: atomic { condition == ANY_CLOCKS && other.call == Idle && (!other.grant || other.word) -> become_copy() }
    od
}

/* The holder of another slot, in `rest`. These are the read and the swap of `free_if_expired`. */
proctype passer_by() {
end:
    do
    :: d_step { !(store.expected & PASSER) && store.usage == HELD && IS_OVER(store.runs_for) &&
            condition != CORRECTED_CLOCK ->
        printf("passer-by: get\n");
        remember(expected, PASSER);
        freed_ceiling = store.ceiling || (HAS(FREED_CEILING) && WINDOW + SKEW > to_witness);
        freed_runs_for = (condition != ANY_CLOCKS) * WINDOW }
    :: atomic { store.expected & PASSER ->
        printf("passer-by: swap\n");
        store.usage = FREED; store.ceiling = freed_ceiling; store.runs_for = freed_runs_for;
        store.expected = 0; spare_is_same = 0; forget(expected, PASSER); tidy() }
    od
}

/* Every client notices a break: a call fails, or comes long after the last. */
inline go_back() {
    printf("store: goes back\n");
    losses++; copy_store(store, spare);
    holders[1].blind_for = BLIND_LENGTH(1);
    if
    :: HAS(WATCH_UNBROKEN) -> forget(watched, 3); holders[0].watch_left = 0; holders[1].watch_left = 0
    :: else
    fi
}

inline pass_time(at) {
    COUNT_DOWN(me.secure_for); COUNT_DOWN(me.sent_left); COUNT_DOWN(me.watch_left); COUNT_DOWN(me.blind_for)
}

proctype world() {
end:
    do
    :: atomic { condition != ANY_CLOCKS && to_witness > 0 ->
        if
        :: to_witness--
        :: to_witness == FAR
        fi;
        printf("time: %d to the witness\n", to_witness);
        pass_time(0); pass_time(1); COUNT_DOWN(freed_runs_for);
        COUNT_DOWN(store.runs_for); COUNT_DOWN(store.quarantine_left);
        COUNT_DOWN(spare.runs_for); COUNT_DOWN(spare.quarantine_left) }
    :: atomic { HAS_SPARE -> printf("store: is copied\n"); copy_store(spare, store); spare_has_claims = 1; tidy() }
    :: atomic { HAS_SPARE && (spare_has_claims || condition == FORGETS_CLAIMS) -> go_back(); tidy() }
    :: atomic { HAS_SPARE && condition != FORGETS_RENEWALS && condition != FORGETS_CLAIMS ->
        go_back();
        printf("store: has a new history\n");
        store.has_changed = 1; store.admitted = 0;
        store.quarantine_left = WINDOW - !HAS(QUARANTINE_SKEW) * SKEW;
        store.opening = (store.quarantine_left + SKEW > to_witness);
        tidy() }
    od
}

init {
    atomic {
        c_code {
            now.condition = atoi(getenv("CONDITION"));
            now.most_losses = atoi(getenv("LOSSES"));
            now.without = atoi(getenv("WITHOUT"));
            now.goal = atoi(getenv("GOAL"));
        };
        holders[1].blind_for = BLIND_LENGTH(1); tidy();
        run holder(0); run holder(1); run passer_by(); run world()
    }
}
