# What people ask for, and the details that a request needs before it can be finished.
# Each pattern is a regular expression, searched for in the last sentence: lower case, without punctuation or accents.
# The first intent that matches counts. A detail's first group, or else its whole match, is its candidate.
# `loop` carries out the first four itself when its chat model cannot.
# The last three only name a kind of sentence, and have little say in when a turn ends.
cancel-timer:
  when:
    - '^(cancel|stop|clear|delete|remove|end|kill|abort|dismiss|drop|scrap|forget|never mind|(turn|switch|shut) off) (\S+ ){0,5}(timers?|alarms?|countdowns?)( (now|please|for me|thanks)){0,2}$'
    - '^(turn|switch|shut) (\S+ ){0,4}(timers?|alarms?|countdowns?) off( please)?$'
    - '^i (don''t|do not|no longer) (need|want) (\S+ ){0,4}(timers?|alarms?|countdowns?)( any ?more)?$'
time-left:
  when:
    - '^(tell me )?(how (long|much (time|longer)|many (minutes|seconds))|what''s|what is) (\S+ ){0,3}(left|remaining|remains|to go)( on (\S+ ){0,4}timers?)?$'
    - '^(how much longer|(check|how''s|how is|how long (is )?on) (\S+ ){1,3}timers?( doing| going)?)$'
time:
  when:
    - '^(do you know |(do you )?(happen to know|have any idea) |tell me |i (want|need) to know )?what (time|day|date)( of the week)? (is it|it is|is today|do you have)( (right )?now| today)?( please)?$'
    - '^(what''s|what is|tell me|give me|check|get|say|do you (have|know)|have you got|(can|could|may) i (have|get)) (the|today''s) (current |local |exact )?(time|date|day)( and (the )?(time|date))?( (right )?now| today)?( please)?$'
    - '^(do you know|tell me) what (the|today''s) (time|date) is( (right )?now| today)?( please)?$'
    - '^((current |the )?time( check| please| now)|(the )?current time|got the time)$'
timer:
  when:
    - '\b(set(ting)?|start(ing)?|make|create|run|put|begin|give me) (\w+ ){0,8}(timer|alarm|countdown)\b'
    - '\b(add|need|want|i''d like|would like|have|get) (an?|another) (\w+ ){0,6}(timer|alarm|countdown)\b'
    - '^(said an? timer|set (a|the) time) for\b'  # as it is misheard
    - '^put (\w+ ){1,6}on the clock\b'
    - '^(timer|countdown|count down|time me|wake me)\b'
    - '^(\w+ ){1,6}(seconds?|minutes?|hours?) (timer|countdown)\b'
    - '^(remind|alert|ping|tell|notify) me (to (\w+ )+)?(in|after) (\w+ ){1,6}(seconds?|minutes?|hours?)\b'
    - '^(let me know|tell me) (in|when) (\w+ ){1,6}(seconds?|minutes?|hours?)( (are|is) (up|over)| ha(ve|s) passed)?$'
  needs:
    duration:
      - '\b(\w+ ?(seconds?|secs?|minutes?|mins?|hours?|hrs?))\b'
      - '\b(\w+ (o''clock|am|pm|a m|p m)|noon|midnight|\d+ ?\d\d|\d+(am|pm)|(?<=at )\w+)\b'
message:
  when: ['^(send|write) (\w+ ){0,3}(message|text|email|mail|note)\b', '^(text|message|email)\b']
  needs:
    recipient:
      - '\bto (?!(the|my|our|a)$)(\w+( \w+){0,3})'
      - '^(?:send|write) (?!an?\b|the\b)(\w+) an?\b'
      - '^(?:text|message|email) (?!(?:to|too|two|the|my)$)(\w+)'
lights:
  when: ['^(turn|switch|dim|brighten|put) (\w+ ){0,4}(lights?|lamps?)\b']
  needs:
    room:
      - '\bin (?:the |my )?(?!the$|my$)(\w+( \w+)?)'
      - '\b(kitchen|bedroom|bathroom|living room|dining room|lounge|office|hall|hallway|garage|garden|porch|desk|all)\b'
music:
  when: ['^(play|put on)\b']
  needs:
    piece: ['^(?:play|put on) (?!(?:some|me|something by)$)(.+)']
weather:
  when: ['^(what|what''s|how|how''s|is|will|tell me|check)\b.*\b(weather|forecast|rain|snow)\b']
move:
  when: ['^(move|copy|convert|rebase)\b']
  needs:
    destination: ['\b(?:to|into|onto|on|under|above|below|before|after|out of) (\w+( \w+){0,3})', '\b(up|down|back|on|here|there)$']
replace:
  when: ['^(replace|swap)\b']
  needs:
    replacement: ['\b(?:with|by|for|and) (\w+( \w+){0,3})']
chit-chat:
  when:
    - '^(hi|hello|hey|thanks|thank you|good (morning|afternoon|evening|night)|goodbye|bye)( \w+){0,2}$'
    - '^(yes|yeah|yep|no|nope|sure)( please| thanks| thank you)$'
    - '^(go ahead|go on|carry on|continue|never mind|do it|that''s (all|it|fine|right)|(sounds|looks) good( to me)?)$'
question:
  when:
    - '^(what|what''s|who|who''s|whose|which|why|how|how''s|where|where''s) \S+ \S'
    - '^(when) (is|are|was|were|do|does|did|will|can|should|has|have) \S+ \S'
    - '^(is|are|was|were|do|does|did|can|could|will|would|should|shall|may|have|has)(n''t)? (i|you|we|it|he|she|they|there|this|that|the|a|an|my|our|any|all) \S'
task:
  when:
    - '^i( need| want| would like|''d like) (the|an?|my|our|some) \S'
    - "^(add|analy[sz]e|apply|build|bump|call|cancel|change|check|clean|clear|close|commit|compare|compile|count|create|\
      debug|delete|deploy|describe|disable|document|download|drop|edit|enable|explain|extract|fetch|find|finish|fix|\
      format|generate|get|give|go|help|ignore|implement|improve|install|investigate|keep|kill|leave|lint|list|look|\
      make|merge|migrate|open|print|profile|publish|pull|push|put|read|redo|refactor|release|remind|remove|rename|\
      repeat|rerun|reset|restart|restore|retry|revert|review|rewrite|roll|run|save|search|send|set|show|simplify|skip|\
      split|squash|start|stash|stop|summari[sz]e|switch|tag|take|tell|test|translate|try|turn|undo|update|upgrade|use|\
      verify|write) (?!(me|us)$)\\S"
