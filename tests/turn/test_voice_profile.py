"""How the user's voice is learned, and others are told from it."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from talk.turn.events import Speaker
from talk.turn.voice_profile import Stretch, Thresholds, VoiceProfile

THRESHOLDS = Thresholds(same=0.5, doubtful=0.25, different=0.15)
USER, COLLEAGUE, VISITOR = np.eye(3, dtype=np.float32)


def stretch(voice=None, down_db=0.0, seconds=3.0, at=0.0):
    embedded_s = 0.0 if voice is None else seconds
    return Stretch(at, at + seconds, seconds, 10 ** (-down_db / 10), voice, embedded_s)


def after_turns(count, voice=USER):
    profile = VoiceProfile()
    for _ in range(count):
        profile.learn([stretch(voice)])
    return profile


def speaker(profile, *stretches):
    return profile.identify(stretches, THRESHOLDS).speaker


@given(st.lists(st.tuples(st.floats(-20, 60), st.floats(0, 4)), max_size=5))
def test_level_alone_never_shuts_anyone_out(parts):
    stretches = [stretch(None, down_db, seconds) for down_db, seconds in parts]
    assert after_turns(3, voice=None).identify(stretches, None).speaker is not Speaker.OTHER
    assert speaker(after_turns(3), *stretches) is not Speaker.OTHER
    assert speaker(VoiceProfile(), *stretches) is Speaker.USER


def test_a_faint_voice_is_doubtful_unless_the_encoder_knows_it():
    profile = after_turns(3)
    assert speaker(profile, stretch(down_db=6)) is Speaker.USER
    assert speaker(profile, stretch(down_db=10)) is Speaker.DOUBTFUL
    assert speaker(profile, stretch(USER, down_db=20)) is Speaker.USER


def test_a_faint_voice_must_be_further_off_to_be_shut_out():
    blurred = 0.1 * USER + COLLEAGUE
    assert speaker(after_turns(3), stretch(blurred)) is Speaker.OTHER
    assert speaker(after_turns(3), stretch(blurred, down_db=12)) is Speaker.DOUBTFUL


def test_a_faint_sentence_after_the_users_is_doubtful_but_trailing_off_is_not():
    profile = after_turns(3, voice=None)
    assert speaker(profile, stretch(), stretch(down_db=10)) is Speaker.DOUBTFUL
    assert speaker(profile, stretch(), stretch(down_db=10, seconds=1)) is Speaker.USER


def test_nobody_is_shut_out_on_the_first_turn_or_on_a_word_or_two():
    assert speaker(after_turns(1), stretch(COLLEAGUE)) is Speaker.DOUBTFUL
    assert speaker(after_turns(2), stretch(COLLEAGUE, seconds=1)) is Speaker.DOUBTFUL
    assert speaker(after_turns(2), stretch(COLLEAGUE)) is Speaker.OTHER


def test_the_change_of_speaker_is_found_only_if_the_user_has_finished():
    profile = after_turns(2)
    followed = [stretch(USER), stretch(COLLEAGUE, at=3.5)]
    assert profile.identify(followed, THRESHOLDS).change == (3.0, 3.5)
    resumed = profile.identify([*followed, stretch(USER, at=7)], THRESHOLDS)
    assert (resumed.speaker, resumed.change) == (Speaker.DOUBTFUL, None)


def test_a_user_who_spoke_second_can_claim_their_voice():
    profile = after_turns(2, voice=COLLEAGUE)
    profile.note_rejected([stretch(USER)], Speaker.OTHER)
    assert speaker(profile, stretch(USER, seconds=1)) is Speaker.OTHER
    profile.accept_rejected()
    assert speaker(profile, stretch(USER)) is Speaker.USER
    assert speaker(profile, stretch(VISITOR)) is Speaker.OTHER


def test_another_microphone_starts_anew():
    profile = after_turns(2)
    profile.use_microphone("headset")
    assert speaker(profile, stretch(COLLEAGUE, down_db=20)) is Speaker.USER
