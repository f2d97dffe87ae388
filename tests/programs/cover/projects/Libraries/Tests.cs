// Uses three libraries in ways that take the same paths on every run.
using FluentValidation;
using NodaTime;
using NodaTime.Text;
using Polly;
using Polly.Fallback;
using Polly.Retry;
using Xunit;

public class Tests
{
    public record Person(string Name, string Mail, int Age, List<string> Tags);

    [Fact]
    public void Times()
    {
        var london = DateTimeZoneProviders.Tzdb["Europe/London"];
        var start = LocalDateTimePattern.ExtendedIso.Parse("2020-03-28T01:30:00.25").Value;
        var later = london.AtLeniently(start.PlusDays(1)).WithZone(DateTimeZoneProviders.Tzdb["Asia/Tokyo"]);
        Assert.Contains("Tokyo", later.ToString());
        Assert.Equal("P1Y2M3D", Period.Between(new LocalDate(2001, 1, 1), new LocalDate(2002, 3, 4)).ToString());
        Assert.Equal(5780, start.Date.WithCalendar(CalendarSystem.HebrewCivil).Year);
        Assert.False(InstantPattern.General.Parse("2020-13-01T00:00:00Z").Success);
        Assert.Throws<SkippedTimeException>(() => london.AtStrictly(start.PlusDays(1)));
        Assert.Equal(90, DurationPattern.Roundtrip.Parse("0:01:30:00").Value.TotalMinutes);
    }

    [Fact]
    public async Task Retries()
    {
        var pipeline = new ResiliencePipelineBuilder<int>()
            .AddFallback(new FallbackStrategyOptions<int> { FallbackAction = _ => Outcome.FromResultAsValueTask(-1) })
            .AddRetry(new RetryStrategyOptions<int> { MaxRetryAttempts = 2, Delay = TimeSpan.Zero })
            .Build();
        int tries = 0;
        Assert.Equal(3, pipeline.Execute(() => ++tries < 3 ? throw new IOException() : tries));
        Assert.Equal(-1, await pipeline.ExecuteAsync<int>(_ => throw new IOException()));
        Assert.Throws<System.ComponentModel.DataAnnotations.ValidationException>(
            () => new ResiliencePipelineBuilder().AddTimeout(TimeSpan.Zero).Build());
    }

    [Fact]
    public async Task Rules()
    {
        var rules = new InlineValidator<Person>();
        rules.RuleFor(person => person.Name).NotEmpty().Length(2, 10).Matches("^[A-Z]");
        rules.RuleFor(person => person.Mail).EmailAddress().When(person => person.Age > 17);
        rules.RuleFor(person => person.Age).InclusiveBetween(0, 120).WithMessage("{PropertyValue} is no age");
        rules.RuleForEach(person => person.Tags).MaximumLength(3);
        Assert.True(rules.Validate(new Person("Ada", "a@b", 36, ["x"])).IsValid);
        Assert.Equal(5, (await rules.ValidateAsync(new Person("a", "none", 200, ["long"]))).Errors.Count);
        Assert.Throws<ValidationException>(() => rules.ValidateAndThrow(new Person("", "", 1, [])));
    }
}
