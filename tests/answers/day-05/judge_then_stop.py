from harness.core.types import CannotCheck, CheckFailed, Verdict, VerifyResult


def judge(service, features):
    try:
        service.start()
    except CheckFailed as e:
        return Verdict.FAILED, f"start failed: {e}"
    except CannotCheck as e:
        return Verdict.NOT_VERIFIED, f"start could not be checked: {e}"
    skipped = []
    for f in features:
        try:
            service.check(f)
        except CheckFailed as e:
            return Verdict.FAILED, f"{f.id} failed: {e}"
        except CannotCheck as e:
            skipped.append(f"{f.id} could not be checked: {e}")
    return (Verdict.NOT_VERIFIED, skipped[0]) if skipped else (Verdict.PASSED, features[0].id)


def run_gate(service, feature, green):
    try:
        verdict, reason = judge(service, [feature, *green])
        return VerifyResult(verdict, reason, "" if verdict == Verdict.PASSED else service.log_tail())
    finally:
        service.stop()
