# What people ask for, and the details that a request needs before it can be finished.
# Each pattern is a regular expression, searched for in the last sentence: lower case, without punctuation or accents.
# The first intent that matches counts. A detail's first group, or else its whole match, is its candidate.
timer:
  when: ['\b(set|start|make|create) (\w+ ){0,4}(timer|alarm|countdown)\b', '^(timer|wake me)\b']
  needs:
    duration:
      - '\b(\w+ ?(seconds?|minutes?|mins?|hours?))\b'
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
    - "^(add|analy[sz]e|apply|build|bump|call|cancel|change|check|clean|clear|close|commit|compare|compile|count|create|\
      debug|delete|deploy|describe|disable|document|download|drop|edit|enable|explain|extract|fetch|find|finish|fix|\
      format|generate|get|give|go|help|ignore|implement|improve|install|investigate|keep|kill|leave|lint|list|look|\
      make|merge|migrate|open|print|profile|publish|pull|push|put|read|redo|refactor|release|remind|remove|rename|\
      repeat|rerun|reset|restart|restore|retry|revert|review|rewrite|roll|run|save|search|send|set|show|simplify|skip|\
      split|squash|start|stash|stop|summari[sz]e|switch|tag|take|tell|test|translate|try|turn|undo|update|upgrade|use|\
      verify|write) (?!(me|us)$)\\S"
