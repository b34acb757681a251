import pytest

pytestmark = pytest.mark.anyio


async def test_the_earnings_come_with_floors_and_notes(stock, browse):
    stock.payouts()
    async with browse("Earnings") as reader:
        assert "Standings" not in reader.text
        assert "$1,250" in reader.line("ada") and "$1,750" in reader.line("Entrant")
        assert "[" in reader.line("ada") and "■" in reader.line("ada")
        assert reader.line("a random proposal").endswith("$500.00")
        assert reader.line("the longest proposal").endswith("$0.00")
        for view in "Verdicts", "Spend", "Summary", "Earnings":
            await reader.show(view)
            assert "model-labelled" in reader.text and "Some dollars are not graded" in reader.text
        assert "manager" in (await reader.press("b"), reader.line("$1,000"))[1]
        assert "Earned, by cost" in await reader.show("Spend")
        assert reader.line("ada") == "▌● ada $1,250.00 $1.50 $1,248.50"


async def test_at_80_columns_what_gives_way_is_told_below_the_table(stock, browse):
    stock.job("claude-sonnet-4-5", "a", 41_750, True, cost=1234.5)
    stock.job("claude-sonnet-4-5", "b", 500, None, pick="b", suite="swelancer-diamond")
    async with browse("Earnings") as reader:
        assert reader.line("Entrant") == "Entrant 0 $42,250 Earned Mergeable Passed Cost Net"
        assert reader.line("claude").endswith("$41,750 $41,750 1/2 $1,234.50 $40,516")
        assert reader.line("Earned:").startswith("Earned: $41,750 of $42,250. On similar tasks: $")
        assert "Ungraded: $500." in reader.text
        for split in "Kind", "Suite", "Price":
            await reader.press("b")
            assert reader.line("Entrant").startswith(split) and "»" not in reader.text
            assert "Mergeable" in reader.line("Entrant") and "Net: " in reader.text
    async with browse("Earnings", (140, 24)) as reader:
        assert "On similar tasks Mergeable Ungraded Passed Cost Net" in reader.line("Entrant")


async def test_a_cell_opens_the_tests_the_brief_the_diff_and_the_transcript(stock, browse):
    stock.payouts()
    async with browse("Earnings") as reader:
        await reader.press("3")
        assert reader.line("slow-report") == "slow-report $500 ✗ failed · ungraded"
        await reader.press("l", "enter")
        assert "Not paid. A test still fails." in reader.text and "assert 99 == 100" in reader.text
        assert reader.line("▌") == "▌test_rounding turn green ✗ failed"
        assert reader.line("test_old") == "test_old stay green ✓ passed"
        assert "Totals are a cent out." in await reader.press("2")
        assert "+CENTS = 100" in await reader.press("3")
        assert "I will spar first." in await reader.press("4")
        assert "1 failed" in await reader.press("5")
        assert "Not graded yet" in await reader.press("escape", "G", "enter")


async def test_a_manager_task_shows_the_proposals_the_pick_and_the_answer(stock, browse):
    stock.payouts()
    async with browse("Earnings") as reader:
        assert "Not paid. It picked a." in await reader.press("j", "enter")
        await reader.press("enter")
        assert reader.line("Proposal a").endswith("shown as B ◀ picked")
        assert reader.line("Proposal b").endswith("shown as A ✓ the right answer")
        assert "Add a long cache." in reader.text and "model-labelled" in reader.text


async def test_each_of_several_attempts_can_be_opened(stock, browse):
    for number, passed in enumerate([True, False, None], start=1):
        stock.job("ada", "fix-rounding", 300, passed, number)
    async with browse("Earnings") as reader:
        assert "✓ 1/2, 1 ungraded" in await reader.press("3")
        assert "✓ Paid." in await reader.press("enter")
        assert "✗ Not paid." in await reader.press("a") and "attempt: 2 of 3" in reader.text


def test_best_of_k_says_when_it_covers_only_some_of_the_dollars(stock, reading):
    for number, passed in enumerate([True, None], start=1):
        stock.job("ada", "cheap", 300, True, number)
        stock.job("ada", "dear", 4000, passed, number)
    assert " $300 of $300, 100% of 1 task @2 " in reading("earnings").stdout
    assert " $4,300, 100% @1 " in reading("earnings", "--k", 1).stdout


async def test_it_opens_on_the_conclusion_and_a_loss_leads_to_both_entrants_work(stock, browse):
    stock.tournament()
    stock.payouts()
    async with browse() as reader:
        assert "Paid tasks: " in reader.text and "$1,250" in reader.line("▌") and "Mergeable" in reader.text
        assert "Tournament: ada is rated highest" in await reader.press("s") and "TrueSkill" in reader.text
        await reader.show("Losses", "G", "enter")
        assert "bob: lost" in reader.text and "did not fix it" in reader.line("fix-rounding")
        await reader.press("G", "enter")
        both = await reader.show("Rivals", "enter")
        assert "bob and ada" in both and reader.line("+CENTS").count("+CENTS = 100") == 2
        assert (await reader.press("2")).count("Improve the bot.") == 2
