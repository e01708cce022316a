"""`erdos report` over 100,000 attempts. They have no events at all, so no transcript can have been read."""

from common import folder, helpers, records, seconds_for, table

with folder() as place, helpers.Lab(place) as lab:
    ids = [f"p{number}" for number in range(2000)]
    problems = records.problem_set(ids, topics={name: [f"topic {len(name)}"] for name in ids})
    records.register(lab.ledger, "large", problems, models="abcde", attempts=10)
    ended = """
        UPDATE attempts SET length = 1, settled = (number % 300) || '.25', working_seconds = number % 9000,
        outcome = CASE WHEN number % 11 = 0 THEN 'proved' ELSE 'cost_limit' END,
        summary = '{"message":"","submissions":2,"reasons":{"sorry":2}}'
    """
    lab.ledger.database.write(lambda connection: connection.exec_driver_sql(ended))
    command = [*helpers.COMMAND, "report", "large", "--results", lab.results, "--format"]
    forms = ["terminal", "json", "csv", "html"]
    table([f"{form} s" for form in forms], [seconds_for([*command, form]) for form in forms])
