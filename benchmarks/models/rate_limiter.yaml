name: rate_limiter
initial: serving
constants: {BURST: 100, PER_SECOND: 5, QUOTA: 10000, BAN: 600000}
variables: {tokens: 100, now: 0, last: 0, used: 0, strikes: 0, until: 0}
inputs:
  wait: {ms: 1..3600000}
  request: {cost: 1..50}
transitions:
  - id: wait
    from: serving
    input: wait
    do:
      - now += ms
      - tokens = min(BURST, tokens + (now - last) * PER_SECOND // 1000)
      - last = now
    to: serving
    output: tokens(tokens)
  - {id: allow, from: serving, input: request, when: cost <= tokens and used + cost <= QUOTA, do: tokens -= cost; used += cost; strikes = 0, to: serving, output: ok(tokens)}
  - {id: over_quota, from: serving, input: request, when: cost <= tokens and used + cost > QUOTA, to: serving, output: quota}
  - {id: throttle, from: serving, input: request, when: cost > tokens and strikes < 10, do: strikes += 1, to: serving, output: retry_after((cost - tokens) * 1000 // PER_SECOND)}
  - {id: ban, from: serving, input: request, when: cost > tokens and strikes >= 10, do: until = now + BAN, to: banned, output: banned}
  - {id: still_banned, from: banned, input: wait, when: now + ms < until, do: now += ms, to: banned, output: banned}
  - {id: unban, from: banned, input: wait, when: now + ms >= until, do: now += ms; last = now; tokens = BURST; strikes = 0, to: serving, output: tokens(tokens)}
  - {id: refuse, from: banned, input: request, to: banned, output: banned}
  - {id: new_day, from: serving, input: midnight, when: now >= 86400000, do: used = 0; now = 0; last = 0, to: serving, output: reset}
  - {id: overfull, from: serving, input: audit, when: tokens > BURST or tokens < 0 or last > now, to: serving, output: alarm}
